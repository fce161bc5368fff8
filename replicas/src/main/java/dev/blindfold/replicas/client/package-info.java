/** The trusted side: it holds the keys, encrypts tuples and templates, and believes only what f + 1 replicas say. */
package dev.blindfold.replicas.client;
