/** Reaching the database: its address, TLS and login. */
package dev.blindfold.pgwire.upstream;
