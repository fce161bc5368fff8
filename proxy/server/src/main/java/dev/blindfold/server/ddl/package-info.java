/** Runs the commands that change the schema, so that encrypted columns stay right. */
package dev.blindfold.server.ddl;
