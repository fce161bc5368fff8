package dev.blindfold.server.lease;

import java.util.Set;

/**
 * A transaction's notice that it is changing how some relations are encrypted. They go by bare name, so that it also
 * covers a relation that is about to take the name.
 *
 * @param pid the backend that makes the change
 */
record Mark(String ticket, int pid, Set<String> names) {}
