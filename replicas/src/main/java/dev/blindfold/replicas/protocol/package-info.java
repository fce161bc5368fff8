/** What clients and replicas say to each other, and how they prove who says it. Requests are also a stored format. */
package dev.blindfold.replicas.protocol;
