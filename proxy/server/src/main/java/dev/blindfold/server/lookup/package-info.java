/** A session's view of the catalog and of the database's names, and its edits of them. */
package dev.blindfold.server.lookup;
