/** How each scheme that is searched answers a test, exactly or with candidates. The keyed halves are in the server. */
package dev.blindfold.sql.scheme;
