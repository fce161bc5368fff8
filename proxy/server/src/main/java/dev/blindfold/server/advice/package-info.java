/** Proposes a policy file: which columns look personal, and which labels their schema and workload need. */
package dev.blindfold.server.advice;
