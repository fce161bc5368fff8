/** Runs SQL and PL/pgSQL routines on the trusted side. Each statement in them is planned as a client's would be. */
package dev.blindfold.server.routine;
