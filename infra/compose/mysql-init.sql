CREATE DATABASE gmall;

-- Maxwell keeps its place in a database of its own, and only reads the others.
GRANT ALL ON maxwell.* TO maxwell@'%';
GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO maxwell@'%';
