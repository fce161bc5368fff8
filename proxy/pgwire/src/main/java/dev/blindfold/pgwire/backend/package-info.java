/** The proxy as a client: of the database, and of the private finishing database. */
package dev.blindfold.pgwire.backend;
