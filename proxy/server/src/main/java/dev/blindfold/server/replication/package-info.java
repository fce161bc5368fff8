/** Logical replication through the proxy: its commands, and pgoutput's messages with the cells decrypted. */
package dev.blindfold.server.replication;
