-- What a key figure is made of on both sides, each under the last day of its period
@detail
