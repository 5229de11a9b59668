SELECT nothing FROM parcels;
