/** Shares database connections among clients, one transaction at a time, and carries each client's state between them. */
package dev.blindfold.server.pool;
