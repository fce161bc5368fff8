/** The one analysis of which values are secret, and of what a function may do besides giving a value. */
package dev.blindfold.sql.secrecy;
