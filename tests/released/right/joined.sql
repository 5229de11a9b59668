SELECT id, depots.zip, depot, note FROM parcels JOIN depots ON parcels.zip = depots.zip;
