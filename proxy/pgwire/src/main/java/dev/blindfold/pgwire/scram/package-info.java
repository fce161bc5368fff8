/** The server's side of a SCRAM-SHA-256 login. */
package dev.blindfold.pgwire.scram;
