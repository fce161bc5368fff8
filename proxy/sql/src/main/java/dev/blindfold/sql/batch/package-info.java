/** Turns a query of the trusted side into steps that each take one batch of rows. */
package dev.blindfold.sql.batch;
