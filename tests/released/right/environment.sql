SELECT id, CONCAT(zip, '-${REGION}') AS route, id * 100000 + ${BASE} AS code FROM parcels;
