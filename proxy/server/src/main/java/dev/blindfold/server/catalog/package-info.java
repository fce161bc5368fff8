/** The authenticated store of labels and wrapped keys, and the checks of it against the database. */
package dev.blindfold.server.catalog;
