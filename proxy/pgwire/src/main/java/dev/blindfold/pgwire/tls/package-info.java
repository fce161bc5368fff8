/** Certificates and keys in PEM files, as TLS contexts. */
package dev.blindfold.pgwire.tls;
