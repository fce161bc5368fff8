/** Makes queries of the system catalogs describe tables as they were declared, and leave out the proxy's own objects. */
package dev.blindfold.sql.introspect;
