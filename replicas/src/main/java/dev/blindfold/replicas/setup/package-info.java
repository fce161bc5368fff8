/** The files that say who belongs to a space, and hold each member's secrets. */
package dev.blindfold.replicas.setup;
