/** What a session reports of its work, for the metrics and the console. It uses no library. */
package dev.blindfold.pgwire.observe;
