/** Splits a statement that the database cannot run whole into what it can, and a query that finishes the rest. */
package dev.blindfold.sql.rel;
