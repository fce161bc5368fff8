/** One replica: it takes clients' requests to the engine, and the ledger's answers back. */
package dev.blindfold.replicas.server;
