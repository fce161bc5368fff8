/** Views over encrypted columns: their stored queries, and keeping them across changes. */
package dev.blindfold.server.view;
