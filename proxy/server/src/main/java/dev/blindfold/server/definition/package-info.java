/** The users' types, functions and extensions, and which of them the finishing database is given. */
package dev.blindfold.server.definition;
