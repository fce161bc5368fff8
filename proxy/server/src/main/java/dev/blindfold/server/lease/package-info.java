/** How proxies agree on the catalog's version: each holds a lease, and a change waits for the holders. */
package dev.blindfold.server.lease;
