/** A stored table's parts: its columns, companions, checks, indexes and foreign keys. */
package dev.blindfold.server.table;
