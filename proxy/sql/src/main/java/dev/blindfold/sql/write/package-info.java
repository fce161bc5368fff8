/** Plans the writes whose rows have to pass through the trusted side. */
package dev.blindfold.sql.write;
