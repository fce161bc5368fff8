/** Feeds fetched rows to the finishing database in batches, in bounded memory. */
package dev.blindfold.server.batch;
