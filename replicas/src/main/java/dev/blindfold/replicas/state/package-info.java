/**
 * A replica's state, in its PostgreSQL. It is a function of the log alone: nothing here reads a clock, holds a key that
 * decrypts, or depends on the database's version, locale or plans.
 */
package dev.blindfold.replicas.state;
