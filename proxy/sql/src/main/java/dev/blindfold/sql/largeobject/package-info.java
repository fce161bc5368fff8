/** Finds the calls that handle a large object's content in a statement, so that the proxy can make them itself. */
package dev.blindfold.sql.largeobject;
