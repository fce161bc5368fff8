/** Shares the heap among sessions, and keeps on disk, encrypted, the rows that do not fit. */
package dev.blindfold.server.spool;
