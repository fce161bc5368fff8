/**
 * Plans a query that the database cannot run whole. Each block of it is lifted into {@link dev.blindfold.sql.rel.Rel}
 * nodes, reshaped by rules, placed, and lowered again: into fetches, and a query that finishes them.
 */
package dev.blindfold.sql.rel;
