// These mostly wait for a server, and only the tests of one file run side by side. The longest come first.
import "./server.ts";
import "./shop.ts";
import "./verify.ts";
import "./values.ts";
import "./changes.ts";
import "./init.ts";
