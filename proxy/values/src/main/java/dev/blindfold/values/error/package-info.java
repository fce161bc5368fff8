/** The errors that users see: a statement's, with its SQLSTATE, and an operator's mistake in setting up. */
package dev.blindfold.values.error;
