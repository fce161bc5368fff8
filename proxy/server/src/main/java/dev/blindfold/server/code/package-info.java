/** Keeps each routine and trigger where it can run: in the database, or on the trusted side behind a placeholder. */
package dev.blindfold.server.code;
