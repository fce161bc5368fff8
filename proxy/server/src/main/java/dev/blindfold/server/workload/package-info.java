/** Reads an application's statements from pg_stat_statements, SQL files and PostgreSQL's logs. */
package dev.blindfold.server.workload;
