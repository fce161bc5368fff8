/** Fires the triggers that run on the trusted side, in PostgreSQL's order. */
package dev.blindfold.server.trigger;
