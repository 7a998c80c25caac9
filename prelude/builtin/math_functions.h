// The prelude, which every file gets, has what this header offers.
