/** Typed statements that steer a session: transactions, settings, cursors, prepared statements, EXPLAIN and COPY. */
package dev.blindfold.sql.command;
