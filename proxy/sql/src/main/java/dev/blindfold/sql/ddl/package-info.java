/** Typed statements that define the schema, and what can be decided of them without a database. */
package dev.blindfold.sql.ddl;
