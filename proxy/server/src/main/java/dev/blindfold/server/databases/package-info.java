/** The server's databases, each opened with a catalog of its own when a client first asks for it. */
package dev.blindfold.server.databases;
