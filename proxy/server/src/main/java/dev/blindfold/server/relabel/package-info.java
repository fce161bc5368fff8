/** Gives, changes and removes labels, in one transaction or online. */
package dev.blindfold.server.relabel;
