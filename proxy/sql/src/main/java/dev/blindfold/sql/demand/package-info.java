/** Finds the least labels that would let the database do the parts of a statement that choose and combine rows. */
package dev.blindfold.sql.demand;
