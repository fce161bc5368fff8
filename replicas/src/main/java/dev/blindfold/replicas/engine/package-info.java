/** CometBFT, which orders the requests: its files, its process, and the two sockets between it and the replica. */
package dev.blindfold.replicas.engine;
