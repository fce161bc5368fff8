/** A tuple space whose fields are encrypted: its interface, its shell, and the single space, on SQL through the proxy. */
package dev.blindfold.client.space;
