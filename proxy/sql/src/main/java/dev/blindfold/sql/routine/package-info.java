/** The bodies of SQL and PL/pgSQL routines, as trees whose embedded SQL is ready for the planner. */
package dev.blindfold.sql.routine;
