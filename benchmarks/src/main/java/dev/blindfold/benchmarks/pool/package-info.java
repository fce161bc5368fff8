/** What a proxy with {@code --pool} holds under very many clients, and under a long load. */
package dev.blindfold.benchmarks.pool;
