/** The framing and messages of PostgreSQL's protocol 3, for both directions. */
package dev.blindfold.pgwire.message;
