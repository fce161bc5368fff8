/** The command {@code blindfold-replicas}. */
package dev.blindfold.replicas.cli;
