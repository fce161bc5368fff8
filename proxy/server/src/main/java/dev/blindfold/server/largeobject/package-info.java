/** Keeps ciphertext in PostgreSQL's own large objects, so that their privileges, dumps and clean-up work as ever. */
package dev.blindfold.server.largeobject;
